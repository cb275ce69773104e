"""What travels between nodes: topics, services, and their codecs, and the bag that holds them."""
