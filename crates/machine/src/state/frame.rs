//! How far a function has come: what it has asked of the host, and in what order it has been answered.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::behavior::InstanceRequest;
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::function::{Answer, Asked, HostCall, SliceRecord, Turn};
use toolwright_model::{Result, Text, Timestamp, json};

use super::{Effect, Work};

/// Slice `n` begins with the answer `answered[n - 1]`. So the journal's order of completion is the order of delivery.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    /// The stage's State when it began, which a replay begins on too.
    pub state: Option<Text>,
    pub(super) open_key: Option<String>,
    /// Its host calls by their numbers, each as its place in the attempt's list.
    calls: Vec<u32>,
    slices: Vec<PastSlice>,
    /// The numbers of its calls, in the order that they were settled.
    answered: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PastSlice {
    /// How many calls the function had made by the end of it.
    calls: usize,
    dropped: Vec<u32>,
}

/// Whose host call an effect is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub function: EffectId,
    pub number: u32,
}

impl Frame {
    pub(super) fn new(state: Option<Text>) -> Self {
        Self { state, ..Self::default() }
    }

    /// Whether it has not begun, or has an answer that it has not been told.
    pub(crate) fn can_go_on(&self) -> bool {
        self.slices.len() <= self.answered.len()
    }

    pub(super) fn turns(&self) -> usize {
        self.slices.len()
    }
}

impl Work {
    pub(super) fn turn(&self, frame: &Frame, index: usize) -> Option<Turn> {
        let (slice, first) =
            (frame.slices.get(index)?, index.checked_sub(1).map_or(0, |last| frame.slices[last].calls));
        let calls = self.calls_at(&frame.calls[first..slice.calls]);
        let calls = calls.map(|call| HostCall { request: call.request.clone(), deadline: call.deadline }).collect();
        Some(Turn { asked: Asked { calls, dropped: slice.dropped.clone() }, answer: self.answer(frame, index)? })
    }

    pub(super) fn answer(&self, frame: &Frame, index: usize) -> Option<Answer> {
        let call = *frame.answered.get(index)?;
        let effect = self.host_calls.get(*frame.calls.get(call as usize)? as usize)?;
        Some(Answer { call, result: effect.result.clone()?, at: effect.settled_at? })
    }

    /// Whether the function has put a question to a person and, by its next slice, has not been told the answer.
    pub(crate) fn is_asking(&self, frame: &Frame) -> bool {
        let told = &frame.answered[..frame.turns().min(frame.answered.len())];
        self.calls_at(&frame.calls).zip(0..).any(|(call, number)| {
            matches!(call.request, EffectRequest::Answer(_))
                && !matches!(call.result, Some(Err(_)))
                && !told.contains(&number)
        })
    }

    /// Says whether something that may have happened has been given up on.
    pub(super) fn note_slice(&mut self, function: EffectId, slice: &SliceRecord, at: Timestamp) -> Option<bool> {
        let (first, Asked { calls, dropped }) = (self.host_calls.len(), &slice.asked);
        let id_of = |index: usize| EffectId { host_call: Some(index as u32), ..function };
        let frame = self.effect_mut(function)?.frame.as_mut()?;
        let first_number = frame.calls.len() as u32;
        frame.calls.extend((first..first + calls.len()).map(|index| index as u32));
        frame.slices.push(PastSlice { calls: frame.calls.len(), dropped: dropped.clone() });
        let dropped: Vec<u32> =
            dropped.iter().filter_map(|number| frame.calls.get(*number as usize).copied()).collect();

        for (HostCall { request, deadline }, number) in calls.iter().zip(first_number..) {
            let call = Effect::requested(id_of(self.host_calls.len()), request.clone(), at, *deadline);
            self.host_call_bytes += size_of::<Effect>() + json::encoded_length(request);
            self.open_calls.insert(self.host_calls.len() as u32);
            self.host_calls.push(Effect { origin: Some(Origin { function, number }), ..call });
        }
        for (index, error) in &slice.refusals {
            self.settle(id_of(first + index), Err(error.clone()), at);
        }
        Some(dropped.into_iter().filter(|index| self.give_up(id_of(*index as usize))).count() > 0)
    }

    /// Says whether the effect leaves host calls behind that may have happened.
    pub(super) fn settle(&mut self, id: EffectId, result: Result<Value>, at: Timestamp) -> Option<bool> {
        let is_unknown = self.give_up_calls_of(id);
        let size = id.host_call.map_or(0, |_| json::encoded_length(&result));
        let effect = self.effect_mut(id)?;
        (effect.result, effect.settled_at, effect.report) = (Some(result), Some(at), Default::default());
        let Some(Origin { function, number }) = effect.origin else {
            (self.host_calls, self.host_call_bytes) = (Vec::new(), 0);
            return Some(is_unknown);
        };
        let instance = instance_after(effect);
        self.host_call_bytes += size;
        self.open_calls.remove(&id.host_call?);
        let function = self.effect_mut(function)?;
        let frame = function.frame.as_mut()?;
        frame.answered.push(number);
        if let Some((key, version)) = instance {
            (frame.open_key, function.state_version) = (key, Some(version));
        }
        Some(is_unknown)
    }

    pub(super) fn restart(&mut self, function: EffectId) -> Option<()> {
        self.give_up_calls_of(function);
        self.effect_mut(function).map(|effect| (effect.dispatch, effect.is_restarted) = (None, true))
    }

    /// Those that the function has made so far.
    pub(crate) fn calls_of<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = &'a Effect> {
        self.calls_at(&frame.calls)
    }

    /// Ends a host call that its function will never be told of.
    fn give_up(&mut self, id: EffectId) -> bool {
        let Some(call) = self.effect_mut(id).filter(|call| call.result.is_none()) else { return false };
        let is_unknown = call.is_unsafe_to_abandon();
        call.result = Some(Ok(Value::Null));
        id.host_call.iter().for_each(|place| _ = self.open_calls.remove(place));
        self.give_up_calls_of(id) || is_unknown
    }

    fn give_up_calls_of(&mut self, function: EffectId) -> bool {
        let calls = self.effect_mut(function).and_then(|effect| effect.frame.take()).map(|frame| frame.calls);
        calls
            .into_iter()
            .flatten()
            .filter(|index| self.give_up(EffectId { host_call: Some(*index), ..function }))
            .count()
            > 0
    }

    fn calls_at(&self, places: &[u32]) -> impl Iterator<Item = &Effect> {
        places.iter().filter_map(|place| self.host_calls.get(*place as usize))
    }
}

/// The key that a function holds once this host call of its has succeeded, and its instance's count of events.
fn instance_after(call: &Effect) -> Option<(Option<String>, u64)> {
    let (EffectRequest::Instance(request), Some(Ok(result))) = (&call.request, &call.result) else { return None };
    match &**request {
        InstanceRequest::Open { key } => Some((Some(key.clone()), result["version"].as_u64()?)),
        InstanceRequest::Commit { .. } => Some((None, result.as_u64()?)),
    }
}
