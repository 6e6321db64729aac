"""Policies with a linear or logistic model of the reward."""
