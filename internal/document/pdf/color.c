// Reduces the time that Little CMS, the color engine of MuPDF, takes to set up a conversion. Profiles and intents still apply.
//
// Little CMS converts CMYK to RGB through a lookup table, and computes all 83,521 nodes for each pair of profiles.
// That takes longer than rendering a page, which uses few of them. The plugins in this file compute each node on first use.

#include "fitz.h"

// These declarations repeat lcms2mt.h and lcms2mt_plugin.h, and fz_colorspace_context in source/fitz/color-imp.h.
typedef struct { int refs; void *spaces[9], *engine; } colorspace_context;
typedef struct { uint32_t magic, version, type; void *next, *factory; } plugin;
enum { PLUGIN_MAGIC = 0x61637070, PLUGIN_VERSION = 190, PLUGIN_OPTIMIZATION = 0x6F707448, PLUGIN_TRANSFORM = 0x7A666D48 };
// A pixel format has fields for the color model, the channel count and the bytes per sample. Others, such as alpha, are 0 here.
enum { FORMAT_CMYK = 6 << 12 | 4 << 3, FORMAT_RGB = 4 << 12 | 3 << 3, FORMAT_MODEL_MASK = 31 << 12 | 15 << 3, FORMAT_8_BIT = 1 };
enum { CURVE_TYPE_SRGB = 4, TAG_RED_CURVE = 0x72545243, TAG_GREEN_CURVE = 0x67545243, TAG_BLUE_CURVE = 0x62545243 };

colorspace_context *fz_keep_colorspace_context(void *ctx);
int lcms2mt_cmsPlugin(void *engine, void *plugin);
void *lcms2mt_cmsBuildParametricToneCurve(void *engine, int32_t type, const double *parameters);
void lcms2mt_cmsFreeToneCurve(void *engine, void *curve);
int lcms2mt_cmsWriteTag(void *engine, void *profile, uint32_t tag, const void *value);
uint32_t lcms2mt_cmsPipelineInputChannels(void *engine, const void *pipeline);
uint32_t lcms2mt_cmsPipelineOutputChannels(void *engine, const void *pipeline);
void *lcms2mt__cmsGetTransformUserData(void *transform);
void lcms2mt_cmsPipelineEvalFloat(void *engine, const float *input, float *output, const void *pipeline);
void lcms2mt__cmsPipelineSetOptimizationParameters(void *engine, void *pipeline,
	void (*evaluate)(void *, const uint16_t *, uint16_t *, const void *), void *data, void (*free_data)(void *, void *), void *copy_data);

// The table has AXIS_NODES nodes for each ink. A node packs red, green and blue into fields of FIELD_BITS, so that one multiplication
// weights all three. A field has a value up to MAX_VALUE, and room for a factor up to FULL_WEIGHT.
enum { AXIS_NODES = 17, FIELD_BITS = 21, MAX_VALUE = 4095, FULL_WEIGHT = 256 };
// COMPUTED_FLAG distinguishes a black node from one that is not yet computed.
#define COMPUTED_FLAG (1ULL << 63)

typedef struct {
	void *pipeline;
	uint64_t nodes[AXIS_NODES * AXIS_NODES * AXIS_NODES * AXIS_NODES];
} color_table;

__attribute__((noinline)) static uint64_t compute_node(void *engine, color_table *table, int index) {
	float inks[4], rgb[3];
	for (int i = 0, rest = index; i < 4; i++, rest /= AXIS_NODES)
		inks[i] = (float)(rest % AXIS_NODES) / (AXIS_NODES - 1);
	lcms2mt_cmsPipelineEvalFloat(engine, inks, rgb, table->pipeline);
	// The first node has no ink. It is exactly white despite rounding errors, unless the intent simulates the color of paper.
	int is_white = index == 0 && rgb[0] > 0.98f && rgb[1] > 0.98f && rgb[2] > 0.98f;
	uint64_t node = COMPUTED_FLAG;
	for (int i = 0; i < 3; i++) {
		float value = is_white || rgb[i] > 1 ? 1 : rgb[i] > 0 ? rgb[i] : 0;
		node |= (uint64_t)(value * MAX_VALUE + 0.5f) << i * FIELD_BITS;
	}
	table->nodes[index] = node;
	return node;
}

static inline uint64_t get_node(void *engine, color_table *table, int index) {
	uint64_t node = table->nodes[index];
	return __builtin_expect(node != 0, 1) ? node : compute_node(engine, table, index);
}

static inline void sort_pair(uint32_t *larger, uint32_t *smaller) {
	uint32_t a = *larger, b = *smaller;
	*larger = a > b ? a : b;
	*smaller = a > b ? b : a;
}

// interpolate_color converts inks to rgb by simplex interpolation: it weights the five nodes on the path through the cell
// that follows the axes in descending order of their fractions.
__attribute__((always_inline)) static inline void interpolate_color(void *engine, color_table *table, const uint16_t *inks, uint16_t *rgb) {
	uint32_t steps[4]; // the fraction in the high 16 bits, and the stride of the axis in the low 16 bits
	int index = 0;
	for (int i = 0, stride = 1; i < 4; i++, stride *= AXIS_NODES) {
		uint32_t cell = inks[i] >> 12;
		uint32_t fraction = ((inks[i] & 0xFFF) + 8) >> 4;
		index += cell * stride;
		steps[i] = fraction << 16 | stride;
	}
	sort_pair(&steps[0], &steps[1]);
	sort_pair(&steps[2], &steps[3]);
	sort_pair(&steps[0], &steps[2]);
	sort_pair(&steps[1], &steps[3]);
	sort_pair(&steps[1], &steps[2]);
	uint64_t sum = 0;
	uint32_t previous_fraction = FULL_WEIGHT;
	for (int i = 0; i < 4; i++) {
		sum += get_node(engine, table, index) * (previous_fraction - (steps[i] >> 16));
		previous_fraction = steps[i] >> 16;
		index += steps[i] & 0xFFFF;
	}
	sum += get_node(engine, table, index) * previous_fraction;
	for (int i = 0; i < 3; i++) {
		uint32_t value = sum >> i * FIELD_BITS & ((1 << FIELD_BITS) - 1);
		rgb[i] = (value + (value >> 12)) >> 4; // This maps MAX_VALUE * FULL_WEIGHT to 65535.
	}
}

static void convert_color(void *engine, const uint16_t *inks, uint16_t *rgb, const void *table) {
	interpolate_color(engine, (color_table *)table, inks, rgb);
}

// convert_pixels converts pixel_count pixels with 8-bit samples from input to output.
static void convert_pixels(void *engine, void *transform, const uint8_t *input, uint8_t *output, uint32_t pixel_count, uint32_t stride) {
	color_table *table = lcms2mt__cmsGetTransformUserData(transform);
	uint16_t rgb[3] = {0};
	for (uint32_t x = 0; x < pixel_count; x++, input += 4, output += 3) {
		if (x == 0 || memcmp(input, input - 4, 4) != 0)
			interpolate_color(engine, table, (uint16_t[]){input[0] * 257, input[1] * 257, input[2] * 257, input[3] * 257}, rgb);
		for (int i = 0; i < 3; i++)
			output[i] = (rgb[i] * 255 + 32768) >> 16;
	}
}

// new_color_table returns an empty table for pipeline. It returns NULL unless pipeline converts CMYK to RGB.
static color_table *new_color_table(void *engine, void *pipeline, uint32_t input_format, uint32_t output_format) {
	if ((input_format & FORMAT_MODEL_MASK) != FORMAT_CMYK || lcms2mt_cmsPipelineInputChannels(engine, pipeline) != 4 ||
		(output_format & FORMAT_MODEL_MASK) != FORMAT_RGB || lcms2mt_cmsPipelineOutputChannels(engine, pipeline) != 3)
		return NULL;
	color_table *table = calloc(1, sizeof *table);
	if (table)
		table->pipeline = pipeline;
	return table;
}

static void free_color_table(void *engine, void *table) { free(table); }

// create_image_transform is the transform plugin for opaque images. It reports whether it has set up the conversion.
static int create_image_transform(void *engine, void **convert, void **table, void **free_table, void **pipeline,
	uint32_t *input_format, uint32_t *output_format, uint32_t *flags) {
	if (*input_format != (FORMAT_CMYK | FORMAT_8_BIT) || *output_format != (FORMAT_RGB | FORMAT_8_BIT))
		return 0;
	*table = new_color_table(engine, *pipeline, *input_format, *output_format);
	*convert = convert_pixels;
	*free_table = free_color_table;
	return *table != NULL;
}

// optimize_pipeline is the optimization plugin for the other pixel formats, which Little CMS unpacks.
// It reports whether it has set up the conversion.
static int optimize_pipeline(void *engine, void **pipeline, uint32_t intent, uint32_t *input_format, uint32_t *output_format, uint32_t *flags) {
	color_table *table = new_color_table(engine, *pipeline, *input_format, *output_format);
	if (table)
		lcms2mt__cmsPipelineSetOptimizationParameters(engine, *pipeline, convert_color, table, free_color_table, NULL);
	return table != NULL;
}

// set_parametric_curves replaces the sampled tone curves in profile, which is sRGB, with their formula.
// Each conversion to profile inverts the curves, which takes quadratic time for samples.
static void set_parametric_curves(void *engine, void *profile) {
	void *curve = lcms2mt_cmsBuildParametricToneCurve(engine, CURVE_TYPE_SRGB, (double[]){2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045});
	if (!curve)
		return;
	lcms2mt_cmsWriteTag(engine, profile, TAG_RED_CURVE, curve);
	lcms2mt_cmsWriteTag(engine, profile, TAG_GREEN_CURVE, curve);
	lcms2mt_cmsWriteTag(engine, profile, TAG_BLUE_CURVE, curve);
	lcms2mt_cmsFreeToneCurve(engine, curve);
}

void configure_colors(void *ctx) {
	static plugin optimization = {PLUGIN_MAGIC, PLUGIN_VERSION, PLUGIN_OPTIMIZATION, NULL, optimize_pipeline};
	static plugin transform = {PLUGIN_MAGIC, PLUGIN_VERSION, PLUGIN_TRANSFORM, &optimization, create_image_transform};
	void *engine = fz_keep_colorspace_context(ctx)->engine;
	lcms2mt_cmsPlugin(engine, &transform);
	set_parametric_curves(engine, ((colorspace_prefix *)fz_device_rgb(ctx))->icc.profile);
}
