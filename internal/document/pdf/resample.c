// Resizes images with 8-bit samples. The compiler vectorizes the loops over a row.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "resample.h"

// The weights of one output pixel add up to FULL_WEIGHT, so that a weighted sum of bytes fits in 16 bits.
enum { FULL_WEIGHT = 256 };

// axis_filter contains, for each output index of one axis, the first source index and the weights of tap_count source pixels.
// A weight beyond the edge of the source is 0.
typedef struct {
	int tap_count;
	int *starts;
	uint16_t *weights;
} axis_filter;

// new_axis_filter returns a box filter that is as wide as one pixel of the source or the output, whichever is larger.
// If it cannot allocate memory, starts or weights is NULL.
static axis_filter new_axis_filter(int source_size, int output_size) {
	double ratio = (double)source_size / output_size;
	double box_width = fmax(ratio, 1);
	axis_filter filter = {.tap_count = (int)ceil(box_width) + (ratio != floor(ratio))};
	filter.starts = calloc(output_size, sizeof *filter.starts);
	filter.weights = calloc(output_size, filter.tap_count * sizeof *filter.weights);
	for (int i = 0; i < output_size && filter.starts && filter.weights; i++) {
		double left = fmax(0, fmin((i + 0.5) * ratio - box_width / 2, source_size - box_width));
		filter.starts[i] = (int)left;
		// The cumulative weight is rounded instead of each weight, so that rounding errors do not add up.
		for (int tap = 0, total = 0; tap < filter.tap_count; tap++) {
			int cumulative = (int)(fmin(1, (filter.starts[i] + tap + 1 - left) / box_width) * FULL_WEIGHT + 0.5);
			filter.weights[(size_t)i * filter.tap_count + tap] = cumulative - total;
			total = cumulative;
		}
	}
	return filter;
}

// blend_rows stores in samples the weighted mean of the source rows for the output row y, with one byte value in each element.
static void blend_rows(uint16_t *restrict samples, row_source *source, const axis_filter *filter, int y) {
	size_t length = (size_t)source->width * source->channel_count;
	for (size_t i = 0; i < length; i++)
		samples[i] = FULL_WEIGHT / 2;
	for (int tap = 0; tap < filter->tap_count; tap++) {
		uint16_t weight = filter->weights[(size_t)y * filter->tap_count + tap];
		if (weight == 0)
			continue;
		const uint8_t *restrict row = source->get_row(source, filter->starts[y] + tap);
		for (size_t i = 0; i < length; i++)
			samples[i] += row[i] * weight;
	}
	for (size_t i = 0; i < length; i++)
		samples[i] /= FULL_WEIGHT;
}

// blend_columns resizes samples to width pixels in row. It processes all channels of a pixel as one little-endian 64-bit word,
// so it reads and writes MAX_CHANNELS values for each pixel.
static inline void blend_columns(uint8_t *row, int width, size_t channel_count, const uint16_t *samples, axis_filter filter, int tap_count) {
	for (int x = 0; x < width; x++) {
		uint64_t sum = 0x0080008000800080;
		for (int tap = 0; tap < tap_count; tap++) {
			uint64_t pixel;
			memcpy(&pixel, samples + (filter.starts[x] + tap) * channel_count, sizeof pixel);
			sum += pixel * filter.weights[(size_t)x * tap_count + tap];
		}
		sum = sum >> 8 & 0x00FF00FF00FF00FF;
		sum = (sum | sum >> 8) & 0x0000FFFF0000FFFF;
		uint32_t packed = sum | sum >> 16;
		memcpy(row + x * channel_count, &packed, sizeof packed);
	}
}

int resample_image(row_source *source, uint8_t *output, int width, int height) {
	size_t channel_count = source->channel_count;
	size_t row_size = width * channel_count;
	axis_filter columns = new_axis_filter(source->width, width);
	axis_filter rows = new_axis_filter(source->height, height);
	uint16_t *samples = calloc((size_t)source->width + columns.tap_count + MAX_CHANNELS, channel_count * sizeof *samples);
	uint8_t *row = malloc(row_size + MAX_CHANNELS);
	int is_allocated = columns.starts && columns.weights && rows.starts && rows.weights && samples && row;
	for (int y = 0; y < height && is_allocated; y++) {
		blend_rows(samples, source, &rows, y);
		// With a constant tap count, the compiler unrolls the inner loop.
		if (columns.tap_count == 2)
			blend_columns(row, width, channel_count, samples, columns, 2);
		else if (columns.tap_count == 3)
			blend_columns(row, width, channel_count, samples, columns, 3);
		else
			blend_columns(row, width, channel_count, samples, columns, columns.tap_count);
		memcpy(output + y * row_size, row, row_size);
	}
	free(row);
	free(samples);
	free(rows.weights);
	free(rows.starts);
	free(columns.weights);
	free(columns.starts);
	return is_allocated;
}
