"""Naoki Kikuma's experiments on the party battle."""
