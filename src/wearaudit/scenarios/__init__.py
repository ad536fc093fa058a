"""Risk, defined once: one module for each attacker's story, one registry, and the evaluator."""
