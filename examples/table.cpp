// Trains on a vector of structs, and serves by name.
#include <cstdlib>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

struct Loan {
  std::optional<double> income;
  std::string home;
  std::string outcome;
};

int main() {
  const std::vector<Loan> loans{{21e3, "rented", "late"},  {24e3, "rented", "late"},
                                {{}, "shared", "late"},    {26e3, "shared", "late"},
                                {48e3, "owned", "repaid"}, {52e3, "rented", "repaid"},
                                {75e3, "owned", "repaid"}, {61e3, "owned", "repaid"}};

  hornbeam::Table X;
  X.add("income", loans, &Loan::income).add("home", loans, &Loan::home);
  const hornbeam::Labels y(loans, &Loan::outcome);
  hornbeam::save(hornbeam::grow_forest(X, y, hornbeam::Gini{}), "loans.hbm");

  const hornbeam::Forest model = hornbeam::load("loans.hbm");
  const hornbeam::Label label =
      hornbeam::predict_label(model, {{"home", "owned"}, {"income", 58e3}});
  std::cout << label.text << '\n';
  return label.text == "repaid" ? EXIT_SUCCESS : EXIT_FAILURE;
}
