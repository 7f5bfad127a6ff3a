"""The network: guard, DNS, client, pace and queues. Only this package knows libcurl."""
