"""Building a balanced test set: machines propose, people review, and a seeded draw balances."""
