"""What an article's comments say as a whole: their themes and questions."""
