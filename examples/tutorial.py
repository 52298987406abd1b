"""Draw the pictures of docs/tutorial.md and docs/pictures.md into a folder."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from PIL import Image
from sklearn.datasets import load_diabetes, load_iris, load_wine, make_moons
from sklearn.model_selection import GridSearchCV, train_test_split

import hornbeam as hb

BLUE, ORANGE, GREY = "#0072b2", "#e69f00", "#6b7480"
STYLE = {
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "savefig.dpi": 130,
}

MOONS = make_moons(400, noise=0.35, random_state=0)
NEW_MOONS = make_moons(5000, noise=0.35, random_state=1)


def panels(count: int, width: float, height: float) -> list[Axes]:
    return list(plt.subplots(1, count, figsize=(width, height))[1])


def draw_moons(model, title: str, ax: Axes) -> None:
    hb.plot_decision_boundary(model, *MOONS, legend=False, ax=ax)
    scores = f"accuracy: train {model.score(*MOONS):.0%}, test {model.score(*NEW_MOONS):.0%}"
    ax.set(title=title, xlabel=scores, ylabel="", xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def diabetes() -> tuple[pd.DataFrame, pd.Series]:
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return X.assign(noise=np.random.default_rng(0).random(len(X))), y


def iris_tree() -> None:
    iris = load_iris(as_frame=True)
    X, y = iris.data[["petal length (cm)", "petal width (cm)"]], iris.target_names[iris.target]
    tree = hb.DecisionTreeClassifier(max_leaf_nodes=4, random_state=0).fit(X, y)
    left, right = panels(2, 9.4, 4.9)
    hb.plot_tree(tree, filled=True, rounded=True, ax=left)
    hb.plot_decision_boundary(tree, X, y, ax=right)


def criteria() -> None:
    X, y = load_wine(return_X_y=True, as_frame=True)
    curves, *axes = plt.subplots(1, 3, figsize=(11, 3.1), width_ratios=[2, 3, 3])[1]
    share = np.linspace(1e-6, 1 - 1e-6, 200)
    entropy = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
    curves.plot(share, entropy, color=ORANGE, label="entropy")
    curves.plot(share, 4 * share * (1 - share), "--", color=BLUE, label="Gini, doubled")
    curves.set(xlabel="share of one of two classes", ylabel="impurity")
    curves.legend(loc="lower center")
    for criterion, ax in zip(["gini", "entropy"], axes, strict=True):
        stump = hb.DecisionTreeClassifier(criterion=criterion, max_depth=1).fit(X, y)
        hb.plot_tree(stump, filled=True, rounded=True, ax=ax)
        ax.set_title(f'criterion="{criterion}"')


def depth() -> None:
    for max_depth, ax in zip([1, 3, 5, None], panels(4, 12, 3.2), strict=True):
        tree = hb.DecisionTreeClassifier(max_depth=max_depth, random_state=0).fit(*MOONS)
        draw_moons(tree, f"max_depth={max_depth}", ax)


def pruning() -> None:
    tree = hb.DecisionTreeClassifier(random_state=0)
    alphas = tree.cost_complexity_pruning_path(*MOONS).ccp_alphas
    search = GridSearchCV(tree, {"ccp_alpha": alphas}, return_train_score=True).fit(*MOONS)
    curves, plane = panels(2, 9, 3.6)
    results = search.cv_results_
    curves.plot(alphas, results["mean_train_score"], "--", color=ORANGE, label="training rows")
    curves.plot(alphas, results["mean_test_score"], color=BLUE, label="cross-validated")
    curves.plot(search.best_params_["ccp_alpha"], search.best_score_, "o", color=BLUE)
    curves.set(xscale="log", xlabel="ccp_alpha", ylabel="accuracy")
    curves.legend(loc="lower left")
    pruned = search.best_estimator_
    draw_moons(pruned, f"Pruned to {pruned.get_n_leaves()} leaves", plane)


def forest() -> None:
    settings = {"min_samples_leaf": 5, "oob_score": True, "random_state": 0}
    model = hb.RandomForestClassifier(300, **settings).fit(*MOONS)
    *axes, last = panels(3, 10.5, 3.5)
    for index, ax in enumerate(axes):
        draw_moons(model.estimators_[index], f"Tree {index}", ax)
    draw_moons(model, f"All 300 trees: {model.oob_score_:.0%} out of bag", last)


def importances() -> None:
    X, y = diabetes()
    model = hb.RandomForestRegressor(300, random_state=0).fit(X, y)
    left, right = panels(2, 9, 3.6)
    hb.plot_importances(model, ax=left)
    hb.plot_importances(model, model.oob_permutation_importance(X, y), ax=right)


def shap_values() -> None:
    X, y = diabetes()
    model = hb.RandomForestRegressor(300, random_state=0).fit(X, y)
    values = pd.DataFrame(model.shap_values(X), columns=X.columns)
    left, right = panels(2, 9, 3.6)
    first = values.iloc[0].sort_values(key=abs)
    names = [f"{name} = {X.loc[0, name]:.3g}" for name in first.index]
    left.barh(names, first, color=np.where(first > 0, ORANGE, BLUE))
    left.axvline(0, color=GREY, linewidth=0.8)
    start, end = model.expected_value_, model.predict(X[:1])[0]
    left.set(title=f"One patient: from {start:.0f} to {end:.0f}", xlabel="SHAP value")
    right.scatter(X["bmi"], values["bmi"], s=14, color=BLUE, alpha=0.6, linewidths=0)
    right.axhline(0, color=GREY, linewidth=0.8)
    right.set(title="One feature, all patients", xlabel="bmi", ylabel="SHAP value of bmi")


def intervals() -> None:
    X, X_test, y, y_test = train_test_split(*diabetes(), random_state=0)
    model = hb.RandomForestQuantileRegressor(300, min_samples_leaf=5, random_state=0).fit(X, y)
    quantiles = model.predict(X_test, quantiles=[0.05, 0.5, 0.95])
    order = quantiles[:, 1].argsort()
    (low, median, high), actual, rank = quantiles[order].T, y_test.iloc[order], range(len(order))
    _, ax = plt.subplots(figsize=(9, 3.4))
    ax.vlines(rank, low, high, color=BLUE, alpha=0.25, linewidth=3.5, label="90% interval")
    ax.plot(rank, median, color=BLUE, label="median")
    ax.scatter(rank, actual, s=12, color="#d55e00", zorder=3, label="actual")
    ax.set(xlabel="new patients, by predicted median", ylabel="progression", xticks=[])
    ax.set_title(f"{actual.between(low, high).mean():.0%} lie in their interval")
    ax.figure.legend(loc="outside right center")


def table_tree() -> None:
    random, n_rows = np.random.default_rng(0), 1000
    X = pd.DataFrame(
        {
            "carrier": random.choice(["air", "post", "rail", "road", "sea"], n_rows),
            "sent": random.choice(pd.date_range("2024-09-01", "2024-12-31"), n_rows),
            "weight": np.where(random.random(n_rows) < 0.2, np.nan, random.gamma(2, 4, n_rows)),
        }
    )
    is_slow = X["carrier"].isin(["rail", "sea"])
    days = np.where(is_slow, 9 + 5 * X["weight"].isna(), 2 + 3 * (X["sent"] > "2024-12-01"))
    tree = hb.DecisionTreeRegressor(min_samples_leaf=20, random_state=0)
    tree.fit(X, random.poisson(days))
    hb.plot_tree(tree, max_depth=2, filled=True, rounded=True, impurity=False, precision=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    plt.rcParams.update(STYLE)
    one_tree = [iris_tree, criteria, depth, pruning, table_tree]
    for draw in [*one_tree, forest, importances, shap_values, intervals]:
        draw()
        path = folder / f"{draw.__name__}.png"
        plt.savefig(path)
        plt.close()
        with Image.open(path) as image:  # A palette makes the file a third of the size.
            small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        small.save(path, optimize=True)


if __name__ == "__main__":
    main()
