collector_sources +=
