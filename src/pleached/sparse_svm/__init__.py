"""The support vector machine with an L1 penalty and the hinge loss, solved exactly."""
