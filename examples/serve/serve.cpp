// Answers one request with the model that train.py saved:  serve loans.hbm 30000 rented

#include <cstddef>
#include <cstdio>
#include <exception>
#include <hornbeam/serve.hpp>
#include <string>
#include <vector>

namespace {

void answer(const std::string& path, double income, const std::string& home) {
  const hornbeam::Forest model = hornbeam::load(path);
  const hornbeam::Description& about = model.description();
  const std::size_t income_at = about.feature("income");
  const std::size_t home_at = about.feature("home");
  std::vector<double> row(model.shape().n_features);
  std::vector<double> shares(model.shape().n_values);

  // A server repeats only this part, which allocates nothing.
  row[income_at] = income;
  row[home_at] = about.columns[home_at].code(home);
  model.predict_row(row, shares);

  for (std::size_t i = 0; i < shares.size(); ++i) {
    std::printf("%s %.17g\n", about.classes[0].labels[i].text.c_str(), shares[i]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: serve MODEL INCOME HOME\n", stderr);
    return 2;
  }
  try {
    answer(argv[1], std::stod(argv[2]), argv[3]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
