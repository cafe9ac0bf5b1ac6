"""One model for use on new rows: choosing and fitting it, saving it, and predicting with it."""
