"""From one example and one answer to a row of results, with its scores and its cause."""
