"""The portal and the API. Views parse their input and call a service; no model is loaded here."""
