"""What Hugging Face models share: downloads, word pieces and recorded attention."""
