//! One turn of a model's, for real.

use std::sync::atomic::{AtomicUsize, Ordering};

use toolwright_machine::Prompt;
use toolwright_model::Result;
use toolwright_model::conversation::{Delta, ModelReply};
use toolwright_model::effect::EffectId;
use toolwright_store::Spending;

use super::LivePort;
use super::tools::Offers;
use crate::models::Turn;
use crate::runs::Written;

impl LivePort {
    pub(super) async fn model_turn(
        &self,
        effect: EffectId,
        prompt: &Prompt,
        idempotency_key: &str,
    ) -> Result<ModelReply> {
        let mut offers = Offers::default();
        prompt.agents_tools.iter().flatten().for_each(|tool| offers.add(tool.name.clone(), tool.clone()));
        offers.add_role(&prompt.role, &self.run, &self.live, &self.runs.connectors).await?;
        let turn = Turn {
            role: &prompt.role,
            model_override: self.run.heritage.model_override.as_deref(),
            messages: &prompt.messages,
            tools: &offers.tools,
            idempotency_key,
            must_be_whole: prompt.agents_tools.is_some(),
        };
        let written = AtomicUsize::new(0);
        let on_delta = |delta: Delta| {
            let length = if let Delta::Text(text) = &delta { text.len() } else { 0 };
            let offset = written.fetch_add(length, Ordering::Relaxed);
            self.runs.publish_delta(&self.run.run_id, Written { effect, offset, delta });
        };
        let mut reply = self.runs.models.reply(turn, &on_delta).await?;
        let (calls, tokens) = (&self.runs.calls, reply.usage.input_tokens.saturating_add(reply.usage.output_tokens));
        calls.quotas.spend(&self.scope, Spending { tokens, cpu_micros: 0 });
        // Tokens cost money, so a reply is never on disk before its price is.
        calls.recorder.flush().await;
        for call in &mut reply.tool_calls {
            call.tool = offers.targets.get(&call.name).cloned();
        }
        Ok(reply)
    }
}
