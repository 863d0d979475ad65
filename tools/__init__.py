"""Scripts that build, check and measure memrt. They are not installed with it."""
