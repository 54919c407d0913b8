//! An option that gives some kernels a number: `NUMBER[@FUNCTION[:LINE]]`.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ByKernel(Vec<(Option<String>, u32)>);

impl ByKernel {
    /// `None` if the text has no such number.
    pub(crate) fn add(&mut self, text: &str, is_allowed: fn(u32) -> bool) -> Option<()> {
        let (number, pattern) =
            text.split_once('@').map_or((text, None), |(number, pattern)| (number, Some(pattern)));
        let number = number.parse().ok().filter(|&number| is_allowed(number) && pattern != Some(""))?;
        self.0.push((pattern.map(String::from), number));
        Some(())
    }

    /// The last that is for every kernel, or whose pattern `matches`.
    pub fn find(&self, matches: impl Fn(&str) -> bool) -> Option<u32> {
        self.0
            .iter()
            .rev()
            .find(|(pattern, _)| pattern.as_deref().is_none_or(&matches))
            .map(|&(_, number)| number)
    }
}
