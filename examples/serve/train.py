"""Train a model on a data frame, and save it for serve.cpp."""

import numpy as np
import pandas as pd

import hornbeam as hb

random = np.random.default_rng(0)
loans = pd.DataFrame(
    {
        "income": random.uniform(10_000, 90_000, 500),
        "home": random.choice(["owned", "rented", "shared"], 500),
    }
)
is_safe = (loans["income"] > 50_000) | (loans["home"] == "owned")

model = hb.RandomForestClassifier(random_state=0).fit(loans, np.where(is_safe, "grant", "refuse"))
model.save("loans.hbm")
