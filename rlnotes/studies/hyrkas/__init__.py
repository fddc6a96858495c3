"""Jarno Hyrkäs's analysis of King of Thule."""
