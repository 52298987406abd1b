#include "hornbeam/detail/search/built_in_search.hpp"

namespace hornbeam::detail {
template std::unique_ptr<Search> make_search<RandomSearch<BlockCriterion>>(const TreeContext&,
                                                                           ForcedPath);
template std::unique_ptr<Search> make_search<RandomSearch<SlotCriterion>>(const TreeContext&,
                                                                          ForcedPath);
}  // namespace hornbeam::detail
