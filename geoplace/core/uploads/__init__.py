"""Files of a form that came back with an error. They are kept, so that the curator need not send them again."""
