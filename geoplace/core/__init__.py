"""What places and routes share in Django: entries, admin and API bases, storage, jobs and no-go areas."""
