//! How device code finds the functions of this library.

/// Exports each function under the name by which device code calls it.
macro_rules! exports {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(export_name = concat!("ompforge_", stringify!($name)))]
        pub extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
    )*};
}
pub(crate) use exports;
