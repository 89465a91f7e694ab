"""A study: what the user wrote, checked, and the plan that it resolves to."""
