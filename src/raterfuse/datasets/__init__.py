"""One loader a corpus, and the generated demo."""
