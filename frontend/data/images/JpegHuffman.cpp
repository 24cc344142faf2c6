#include "frontend/data/images/JpegHuffman.h"

#include "frontend/data/images/Clones.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <endian.h>

namespace weft::data {

/// The most that is read past the start of a block: 64 symbols of 31 bits, and
/// what is read ahead.
constexpr std::size_t kPadding = 64 * 4 + 32;

/// The place in a block of each coefficient, as they are sent: along the
/// diagonals, up and down in turn. Any past the end falls on the last.
constexpr std::array kZigzag = [] {
  std::array<std::uint8_t, 3 * DCTSIZE2> places = {};
  places.fill(DCTSIZE2 - 1);
  int next = 0;
  for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; ++diagonal)
    for (int i = 0; i <= diagonal; ++i) {
      int row = diagonal % 2 ? i : diagonal - i, column = diagonal - row;
      if (row < DCTSIZE && column < DCTSIZE)
        places[next++] = row * DCTSIZE + column;
    }
  return places;
}();

/// The number in the low bits. One whose first bit is 0 is negative.
static JCOEF numberIn(std::uint32_t bits, std::uint32_t mask) {
  bits &= mask;
#if __has_builtin(__builtin_unpredictable)
  return JCOEF(bits - (__builtin_unpredictable(2 * bits < mask) ? mask : 0));
#else
  return JCOEF(bits - (mask & -std::uint32_t(2 * bits < mask)));
#endif
}

/// libjpeg has checked that the codes fit their lengths.
HuffmanCodes::HuffmanCodes(const JHUFF_TBL &table, bool isDc) {
  const UINT8 *meaning = table.huffval;
  Step *next = shortCodes.data();
  for (int codeBits = 1; codeBits <= kLongBits; ++codeBits)
    for (int i = 0; i < table.bits[codeBits]; ++i, ++meaning) {
      int zeros = *meaning >> 4, numberBits = *meaning & 15;
      bool endsBlock = numberBits == 0 && zeros != 15;
      Step step{std::uint8_t(codeBits + numberBits),
                std::uint8_t(endsBlock ? DCTSIZE2 : zeros + 1),
                std::uint16_t((1 << numberBits) - 1)};
      if (codeBits <= kShortBits)
        next = std::fill_n(next, 1 << (kShortBits - codeBits), step);
      else
        longCodes.insert(longCodes.end(), 1 << (kLongBits - codeBits), step);
    }
  firstLong = (next - shortCodes.data()) << (kLongBits - kShortBits);
  if (!isDc)
    pairUp();
}

void HuffmanCodes::pairUp() {
  const std::array singles = shortCodes;
  for (std::size_t index = 0; index < singles.size(); ++index) {
    const Step &lead = singles[index];
    int spare = kShortBits - lead.length;
    if (lead.length == 0 || spare <= 0 || lead.advance == DCTSIZE2)
      continue;
    const Step &last = singles[(index << lead.length) % singles.size()];
    int codeBits = last.length - std::countr_one(last.mask);
    if (last.length != 0 && codeBits <= spare)
      shortCodes[index] = {std::uint8_t(lead.length + last.length),
                           std::uint8_t(lead.advance + last.advance),
                           last.mask,
                           lead.length,
                           lead.advance,
                           numberIn(index >> spare, lead.mask)};
  }
}

static std::uint64_t bigEndian(const JOCTET *bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return be64toh(word);
}

/// Fills a block of zeros from `position` on, and gives where it ends, or
/// SIZE_MAX at a bad code. The first coefficient is left as a difference.
WEFT_CLONES static std::size_t
decodeBlock(const JOCTET *bytes, std::size_t position, const HuffmanCodes &dc,
            const HuffmanCodes &ac, JCOEF *__restrict block) {
  // The first `count` of `bits` come before `next`.
  std::uint64_t bits = bigEndian(bytes + position / 8) << position % 8;
  std::size_t count = 56 - position % 8;
  const JOCTET *next = bytes + position / 8 + 7;
  auto take = [&](const HuffmanCodes::Step &step) {
    std::uint64_t taken = bits >> (64 - step.length);
    bits <<= step.length;
    count -= step.length;
    return numberIn(taken, step.mask);
  };

  const HuffmanCodes::Step &first = dc.find(bits);
  if (first.length == 0)
    return SIZE_MAX;
  block[0] = take(first);
  constexpr std::size_t kLast = DCTSIZE2 - 1;
  for (std::size_t k = 0; k < kLast;) {
    // Enough bits are left for a code, so the look-up need not wait for more.
    const HuffmanCodes::Step &step = ac.find(bits);
    if (step.length == 0)
      return SIZE_MAX;
    bits |= bigEndian(next) >> count;
    next += (63 - count) / 8;
    count |= 56;

    std::size_t lead = k + step.leadAdvance;
    block[kZigzag[lead]] = step.leadNumber;
    if (lead >= kLast && step.leadLength != 0) [[unlikely]] {
      count -= step.leadLength; // The rest belongs to the next block.
      break;
    }
    k += step.advance;
    block[kZigzag[k]] = take(step);
  }
  return (next - bytes) * 8 - count;
}

bool FastHuffman::decodeUnit(const jpeg_decompress_struct &jpeg,
                             JBLOCKROW *blocks) {
  if (jpeg.restart_interval && unitsInInterval == jpeg.restart_interval) {
    bitPosition = intervalEnds[interval++] * 8;
    unitsInInterval = 0;
    lastDc = {};
  }
  if (interval >= intervalEnds.size())
    return false;
  ++unitsInInterval;
  for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
    int component = jpeg.MCU_membership[i];
    JCOEF *block = *blocks[i];
    bitPosition =
        decodeBlock(bytes.data(), bitPosition, tables[dcTable[component]],
                    tables[acTable[component]], block);
    if (bitPosition > intervalEnds[interval] * 8)
      return false;
    lastDc[component] = block[0] += lastDc[component];
  }
  return true;
}

const JOCTET *FastHuffman::unstuff(const JOCTET *begin, const JOCTET *end) {
  bytes.reserve(end - begin + kPadding);
  while (true) {
    const auto *marker =
        static_cast<const JOCTET *>(std::memchr(begin, 0xff, end - begin));
    if (!marker || marker + 1 == end)
      return nullptr;
    bool isStuffed = marker[1] == 0;
    bytes.insert(bytes.end(), begin, marker + isStuffed);
    begin = marker + 2;
    if (isStuffed)
      continue;
    bool isNextRestart = marker[1] == JPEG_RST0 + intervalEnds.size() % 8;
    intervalEnds.push_back(bytes.size());
    if (!isNextRestart) {
      bytes.resize(bytes.size() + kPadding);
      return marker[1] == JPEG_EOI ? marker : nullptr;
    }
  }
}

void FastHuffman::install(jpeg_decompress_struct &jpeg) {
  if (jpeg.arith_code || jpeg.inputctl->has_multiple_scans)
    return;
  jpeg_source_mgr &source = *jpeg.src;
  const JOCTET *end = source.next_input_byte + source.bytes_in_buffer;
  const JOCTET *endOfScan = unstuff(source.next_input_byte, end);
  if (!endOfScan)
    return;

  // Components that share a table find it in the cache.
  std::vector<const JHUFF_TBL *> known;
  tables.reserve(2 * jpeg.comps_in_scan);
  auto indexOf = [&](const JHUFF_TBL *table, bool isDc) {
    auto index = std::ranges::find(known, table) - known.begin();
    if (index == std::ssize(known)) {
      known.push_back(table);
      tables.emplace_back(*table, isDc);
    }
    return int(index);
  };
  for (int i = 0; i < jpeg.comps_in_scan; ++i) {
    const jpeg_component_info &component = *jpeg.cur_comp_info[i];
    dcTable[i] = indexOf(jpeg.dc_huff_tbl_ptrs[component.dc_tbl_no], true);
    acTable[i] = indexOf(jpeg.ac_huff_tbl_ptrs[component.ac_tbl_no], false);
  }

  source.next_input_byte = endOfScan;
  source.bytes_in_buffer = end - endOfScan;
  static_cast<jpeg_entropy_decoder &>(*this) = *jpeg.entropy;
  decode_mcu = [](j_decompress_ptr jpeg, JBLOCKROW *blocks) -> boolean {
    return static_cast<FastHuffman *>(jpeg->entropy)->decodeUnit(*jpeg, blocks);
  };
  jpeg.entropy = this;
}

} // namespace weft::data
