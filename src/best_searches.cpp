#include "hornbeam/detail/search/built_in_search.hpp"

namespace hornbeam::detail {
template std::unique_ptr<Search> make_search<BestSearch<BlockCriterion>>(const TreeContext&,
                                                                         ForcedPath);
template std::unique_ptr<Search> make_search<BestSearch<SlotCriterion>>(const TreeContext&,
                                                                        ForcedPath);
}  // namespace hornbeam::detail
