"""A game designer's tools: two strong players, the balance report, and policy files."""
