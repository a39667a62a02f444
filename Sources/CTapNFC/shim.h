#include <errno.h>
#include <linux/usbdevice_fs.h>
#include <nfc/nfc.h>
#include <string.h>
#include <sys/ioctl.h>

// libnfc exports these two but installs no header for them. They may be called only on a PN53x driver.
int pn53x_transceive(nfc_device *device, const uint8_t *command, size_t length, uint8_t *reply, size_t capacity,
                     int timeout);
int pn53x_write_register(nfc_device *device, uint16_t address, uint8_t mask, uint8_t value);

// When a wait on I2C or SPI ends without a reply, libnfc reads a status from a stack buffer that it never filled, and
// calls abort() if the top bit is set. Each call below therefore starts on a zeroed stack. The function's address is
// taken first, since binding it lazily would soil the stack again.
#define TAP_PLAIN_STACK __attribute__((noinline, no_sanitize("address", "thread")))
#define TAP_ON_ZEROED_STACK(function, ...)                \
  __typeof__(function) *volatile bound = function;        \
  tap_zero_stack();                                       \
  return bound(__VA_ARGS__)

TAP_PLAIN_STACK static void tap_zero_stack(void) {
  volatile uint64_t area[256];
  for (int word = 0; word < 256; word++) area[word] = 0;
  (void)area[0];
}

TAP_PLAIN_STACK static int tap_nfc_receive(nfc_device *device, uint8_t *frame, size_t capacity, int timeout) {
  TAP_ON_ZEROED_STACK(nfc_target_receive_bytes, device, frame, capacity, timeout);
}

TAP_PLAIN_STACK static int tap_nfc_send(nfc_device *device, const uint8_t *frame, size_t length, int timeout) {
  TAP_ON_ZEROED_STACK(nfc_target_send_bytes, device, frame, length, timeout);
}

TAP_PLAIN_STACK static int tap_nfc_exchange(nfc_device *device, const uint8_t *frame, size_t length, uint8_t *answer,
                                            size_t capacity, int timeout) {
  TAP_ON_ZEROED_STACK(nfc_initiator_transceive_bytes, device, frame, length, answer, capacity, timeout);
}

TAP_PLAIN_STACK static int tap_nfc_select(nfc_device *device, nfc_modulation modulation, nfc_target *card) {
  TAP_ON_ZEROED_STACK(nfc_initiator_select_passive_target, device, modulation, NULL, 0, card);
}

struct tap_uart_descriptors {
  int port, abort_read_end, abort_write_end;
};

// The descriptors of an open pn532_uart device. No call gives them, so they are read from the first fields of libnfc's
// private structs. All are -1 in a version whose layout is not known.
static inline struct tap_uart_descriptors tap_nfc_uart_descriptors(const nfc_device *device) {
  struct uart_data { const int *port; int abort_pipe[2]; };
  struct device_head { const void *context, *driver; const struct uart_data *data; };
  if (!strstr(nfc_version(), "1.8.0")) return (struct tap_uart_descriptors){-1, -1, -1};
  const struct uart_data *data = ((const struct device_head *)device)->data;
  return (struct tap_uart_descriptors){*data->port, data->abort_pipe[0], data->abort_pipe[1]};
}

// Withdraws an abort of a pn532_i2c or pn532_spi device that no wait has taken. Both keep the flag in the same place.
static inline void tap_nfc_clear_abort_flag(nfc_device *device) {
  struct bus_data { const void *bus; volatile bool abort_flag; };
  struct device_head { const void *context, *driver; struct bus_data *data; };
  if (strstr(nfc_version(), "1.8.0")) ((struct device_head *)device)->data->abort_flag = false;
}

// The kernel's own blocking read of a bulk endpoint. It gives the length, or a negative errno.
static inline int tap_usbfs_bulk_read(int node, int endpoint, void *bytes, int capacity, int timeout) {
  struct usbdevfs_bulktransfer transfer = {.ep = endpoint | 0x80, .len = capacity, .timeout = timeout, .data = bytes};
  int length = ioctl(node, USBDEVFS_BULK, &transfer);
  return length < 0 ? -errno : length;
}
