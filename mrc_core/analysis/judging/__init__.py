"""The judge of free text: word evidence and an entailment model, joined by fitted weights."""
