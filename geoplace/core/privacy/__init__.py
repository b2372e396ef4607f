"""No-go areas: nothing in them is shown or located."""
