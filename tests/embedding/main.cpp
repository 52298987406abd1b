// Both sources include the whole library, so a definition that is not inline would fail to link.

#include "models.hpp"

int main() {
  for (const auto& [name, model] : grow_models()) hornbeam::save(model, name + ".hbm");
}
