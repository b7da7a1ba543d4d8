"""Moving a workspace to another region."""
