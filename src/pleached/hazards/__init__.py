"""The arithmetic of censored times, which the models and their measures share."""
