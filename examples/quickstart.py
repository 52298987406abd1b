"""Fit the same random forest with Hornbeam and with scikit-learn, on handwritten digits."""

import time

import sklearn.ensemble
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import hornbeam as hb

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

settings = {"n_estimators": 500, "n_jobs": -1, "random_state": 0}
forests = {
    "Hornbeam": hb.RandomForestClassifier(**settings),
    "scikit-learn": sklearn.ensemble.RandomForestClassifier(**settings),
}

print(f"Digits: {len(X_train):,} rows to fit, {len(X_test):,} held out, {X.shape[1]} features")
print(f"{settings['n_estimators']} trees, on every core\n")
print(f"{'':12}  {'accuracy':>8}  {'fit time':>8}")
for name, forest in forests.items():
    start = time.perf_counter()
    forest.fit(X_train, y_train)
    seconds = time.perf_counter() - start
    print(f"{name:12}  {forest.score(X_test, y_test):8.3f}  {seconds:6.3f} s")
