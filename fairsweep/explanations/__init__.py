"""What moved a score: the columns of a person's own row, or their neighbours."""
