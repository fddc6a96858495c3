"""A game designer's tools: the balance report on a roster, and policy files."""
