"""The scikit-learn estimators: parameters and input in, fitted attributes out."""
