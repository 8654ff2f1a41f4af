<?php

declare(strict_types=1);

use Illuminate\Database\Migrations\Migration;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\Schema;

return new class extends Migration {
    public function up(): void
    {
        Schema::create('items', function (Blueprint $table): void {
            $table->id();
            $table->string('name', 20)->unique();
            $table->integer('stock')->default(0);
        });
    }

    public function down(): void
    {
        Schema::drop('items');
    }
};
