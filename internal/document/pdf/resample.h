// Resizes images with 8-bit samples.

#pragma once

#include <stdint.h>

enum { MAX_CHANNELS = 4 };

// row_source is an image that is read row by row. A pixel has channel_count bytes, at most MAX_CHANNELS.
typedef struct row_source {
	int width, height, channel_count;
	// get_row returns the row at index y, which stays valid until the next call. Unless the image is enlarged, y never decreases.
	const uint8_t *(*get_row)(struct row_source *source, int y);
} row_source;

// resample_image resizes source to width by height pixels, and writes them to output without padding.
// It averages by area when it reduces an axis, and interpolates linearly when it enlarges one.
// It returns 0 if it cannot allocate memory.
int resample_image(row_source *source, uint8_t *output, int width, int height);
