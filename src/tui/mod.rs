pub fn browse(_c: crate::core::context::Context, _v: bool) -> crate::core::sys::error::Result<()> {
    Ok(())
}
