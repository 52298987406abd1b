// One plugin with a criterion of every kind, and some that misbehave.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hornbeam/criteria/absolute_error.hpp>
#include <hornbeam/criteria/gini.hpp>
#include <hornbeam/criteria/huber.hpp>
#include <hornbeam/criteria/squared_error.hpp>
#include <new>
#include <span>
#include <stdexcept>

#include "losses.hpp"

namespace {

struct Faulty : hornbeam::AdditiveCriterion<Faulty, 1> {
  std::uint8_t fault = 0;
  bool gives_nan = false;

  static Sums statistics(const hornbeam::Row& row) { return {row.y}; }

  double impurity(const Totals& /*totals*/) const {
    if (fault == 1) throw std::invalid_argument("bad argument");
    if (fault == 2) throw std::runtime_error("bad luck");
    if (fault == 3) throw std::bad_alloc();
    if (fault == 4) throw fault;  // NOLINT(bugprone-std-exception-baseclass)
    return gives_nan ? hornbeam::kNaN : 1;
  }
};

/// Reads a column of side data unchecked, and writes any count of values.
struct CarelessSums : hornbeam::AdditiveCriterion<CarelessSums, 1> {
  std::size_t column = 0;
  std::size_t n_written = 1;

  Sums statistics(const hornbeam::Row& row) const { return {row.side_data[column]}; }
  static double impurity(const Totals& totals) { return -totals.mean(0) * totals.mean(0); }
  void value(const Totals& totals, std::span<double> out) const {
    std::fill_n(out.data(), n_written, totals.mean(0));
  }
};

struct CarelessRows : losses::WorstCase {
  std::size_t column = 0;
  std::size_t n_written = 1;

  void node_value(const hornbeam::Rows& rows, std::span<double> out) const override {
    std::fill_n(out.data(), n_written, rows[0].side_data[column]);
  }
};

}  // namespace

HORNBEAM_REGISTER_CRITERION(hornbeam::SquaredError, "my_squared_error");
HORNBEAM_REGISTER_CRITERION(hornbeam::AbsoluteError, "my_absolute_error");
HORNBEAM_REGISTER_CRITERION(hornbeam::Gini, "my_gini");
HORNBEAM_REGISTER_CRITERION(losses::ClaimRate, "claim_rate",
                            hornbeam::parameter("min_years", &losses::ClaimRate::min_years));
HORNBEAM_REGISTER_CRITERION(losses::Expectile, "expectile",
                            hornbeam::parameter("level", &losses::Expectile::level));
HORNBEAM_REGISTER_CRITERION(losses::DoseResponse, "dose_response",
                            hornbeam::parameter("first_guess", &losses::DoseResponse::first_guess));
HORNBEAM_REGISTER_CRITERION(hornbeam::Huber, "huber",
                            hornbeam::parameter("delta", &hornbeam::Huber::delta));
HORNBEAM_REGISTER_CRITERION(CarelessSums, "careless_sums",
                            hornbeam::parameter("column", &CarelessSums::column),
                            hornbeam::parameter("n_written", &CarelessSums::n_written));
HORNBEAM_REGISTER_CRITERION(CarelessRows, "careless_rows",
                            hornbeam::parameter("column", &CarelessRows::column),
                            hornbeam::parameter("n_written", &CarelessRows::n_written));
HORNBEAM_REGISTER_CRITERION(Faulty, "faulty", hornbeam::parameter("fault", &Faulty::fault),
                            hornbeam::parameter("gives_nan", &Faulty::gives_nan));
