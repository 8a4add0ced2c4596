<script module>
  export const limit = 10;
</script>

<script lang="ts">
  let count = $state(0);
  const add = (step: number) => {
    count += step;
  };
</script>

{#if count < limit}
  <button id="add" onclick={() => add(1)} title="it's {count}">Add</button>
{/if}
