viewer_sources += src/reader/decode/tails.c
