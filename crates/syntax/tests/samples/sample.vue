<script setup lang="ts">
import Item from './Item.vue'

interface Props { size: number }
const count = ref<number>(0)

function add(step: number) {
  count.value += step
}
</script>

<template>
  <template v-if="count > 1">
    <Item id="first" @click="add(1)">{{ count < 2 }}</Item>
  </template>
</template>

<style lang="scss">
.cart { a { color: red } }
</style>
