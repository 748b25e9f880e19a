"""One module for each recipe. Each defines `recipe(options) -> Recipe`."""
