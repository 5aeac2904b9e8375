"""Encoding models and the folds they are fitted on."""
