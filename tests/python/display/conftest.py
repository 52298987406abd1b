import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import hornbeam as hb


@pytest.fixture(scope="session")
def iris():
    data = load_iris(as_frame=True)
    X = data.data[["petal length (cm)", "petal width (cm)"]]
    return X.set_axis(["length", "width"], axis=1), data.target_names[data.target]


@pytest.fixture(scope="session")
def stump():
    X = pd.DataFrame({"age": [1, 2, 3, 4, 5, 6]})
    return hb.DecisionTreeClassifier(max_depth=1).fit(X, list("aabbab"))


@pytest.fixture(scope="session")
def chain():
    """A tree 1,499 deep."""
    return hb.DecisionTreeClassifier().fit(np.arange(1500.0)[:, None], np.arange(1500) % 2)


@pytest.fixture(scope="session")
def bushy():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "a rather long name for a number": random.random(500),
            "town": random.choice([f"Town number {index}" for index in range(25)], 500),
            "x": np.where(random.random(500) < 0.3, np.nan, random.random(500)),
        }
    )
    y = (X["x"].isna() + 2 * (X["town"].str.len() % 2) + random.integers(0, 2, 500)) % 4
    return hb.DecisionTreeClassifier(random_state=0).fit(X, y)


@pytest.fixture(
    params=[
        "say \"hi\" & 'bye'",
        r"C:\new\N\G\l" + "\\",
        "<b>R&amp;D</b> <5 ]]>",
        r"$x_$ and \$5 {0}",
        "_two\nlines",
    ]
)
def awkward(request):
    """A model whose feature, level and class all have an awkward name, and the lines it shows."""
    name = request.param
    X, y = pd.DataFrame({name: [name, name, "z", "z"], "other": 0}), [name, name, "z", "z"]
    model = hb.DecisionTreeClassifier().fit(X, y)
    return model, X, y, name
