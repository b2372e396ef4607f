"""Background work. A job is a database row; RQ only carries its number to a worker."""
