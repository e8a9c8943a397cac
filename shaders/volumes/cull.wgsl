// The passes, with volumes as their client. items.wgsl turns volumes into bounds.

import package::culling::prepare;
import package::culling::gather;
import package::culling::split;
import package::culling::bin;
import package::culling::allocate;
import package::culling::review;
import package::culling::order;
import package::culling::order_long;
import package::culling::mask;
